// Reads and checks a client's TLS options, so that a mistake shows when the client is made.

import { readFileSync } from "node:fs";

import { invalid, toBytes, wrongType } from "../../../js/src/arguments.js";

export interface CertificateOptions {
  /** The certificates to trust in place of the system's, as PEM text. */
  ca?: string | Uint8Array | undefined;
  /** The same as `ca`, as the path of a PEM file. */
  caFile?: string | URL | undefined;
  /** The path of a PEM file with the client's certificate. It may hold the private key too. */
  certFile?: string | URL | undefined;
  /** The path of a PEM file with that certificate's private key, not encrypted. */
  keyFile?: string | URL | undefined;
}

/** PEM text, under the names that `node:tls` uses. */
export interface Certificates {
  ca?: string;
  cert?: string;
  key?: string;
}

export function readCertificates(options: CertificateOptions): Certificates {
  return { ...trusted(options), ...identity(options) };
}

function trusted({ ca, caFile }: CertificateOptions): Certificates {
  if (caFile !== undefined) {
    if (ca !== undefined) throw invalid("give ca or caFile, not both");
    return { ca: readPem("caFile", caFile, "CERTIFICATE") };
  }
  if (ca === undefined) return {};
  const pem = new TextDecoder().decode(toBytes(ca, "ca"));
  if (pem.includes("CERTIFICATE-----")) return { ca: pem };
  throw invalid("ca must be PEM text, but it holds no certificate: give a path as caFile");
}

function identity({ certFile, keyFile }: CertificateOptions): Certificates {
  if (certFile === undefined) {
    if (keyFile !== undefined) throw invalid("keyFile needs certFile");
    return {};
  }
  const cert = readPem("certFile", certFile, "CERTIFICATE");
  const key = readPem(keyFile ? "keyFile" : "certFile", keyFile ?? certFile, "PRIVATE KEY");
  if (key.includes("ENCRYPTED")) throw invalid("the private key is encrypted: decrypt it first");
  try {
    process.getBuiltinModule("node:tls").createSecureContext({ cert, key });
  } catch (error) {
    throw invalid(`certFile and keyFile cannot be used together: ${(error as Error).message}`);
  }
  return { cert, key };
}

function readPem(option: string, path: string | URL, label: string): string {
  if (typeof path !== "string" && !(path instanceof URL)) throw wrongType(option, "a path", path);
  // The message for a missing file would quote the private key.
  if (String(path).includes("-----BEGIN")) throw invalid(`${option} must be a path, not PEM text`);
  let pem;
  try {
    pem = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw invalid(`${option} cannot be read: ${(error as Error).message}`);
  }
  if (pem.includes(`${label}-----`)) return pem;
  throw invalid(`${option} holds no ${label.toLowerCase()} in PEM format`);
}
