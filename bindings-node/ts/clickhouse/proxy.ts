// Reaches a server through a forward proxy.

import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { TLSSocket } from "node:tls";

import { Unsent } from "../../../js/src/clickhouse/client/interruption.js";
import type { ForwardProxy } from "../../../js/src/operations/http.js";
import type { Certificates } from "./certificates.js";

/** The module for `url`. An import would slow down every program that loads the package. */
export function httpModule(url: URL) {
  return process.getBuiltinModule(url.protocol === "https:" ? "node:https" : "node:http");
}

/** The headers with which `proxy` is asked for `server`. */
export function proxyHeaders({ authorization }: ForwardProxy, server: URL): Record<string, string> {
  return { host: server.host, ...(authorization && { "proxy-authorization": authorization }) };
}

/** Opens a TLS connection to `server`, inside a `CONNECT` tunnel. It fails with `Unsent`. */
export async function openTunnel(
  proxy: ForwardProxy,
  server: URL,
  certificates: Certificates,
  signal: AbortSignal,
): Promise<TLSSocket> {
  const url = new URL(proxy.address);
  const path = `${server.hostname}:${server.port || 443}`;
  const headers = { ...proxyHeaders(proxy, server), host: path };
  const options = { method: "CONNECT", path, headers, agent: false, ca: certificates.ca };
  const request = httpModule(url).request(url, { ...options, ...tlsNames(url) });
  let socket: Socket | undefined;
  let isPermanent = false;
  try {
    const connected = await once(request.end(), "connect", { signal });
    const [{ statusCode = 0 }, tunnel] = connected as [IncomingMessage, Socket];
    socket = tunnel;
    if (statusCode !== 200) {
      isPermanent = statusCode < 500 && statusCode !== 408 && statusCode !== 429;
      throw new Error(`the proxy refused a tunnel with HTTP ${statusCode}`);
    }
    const secure = (socket = startTls(tunnel, server, certificates));
    await once(secure, "secureConnect", { signal });
    return secure;
  } catch (cause) {
    // Closing reports one more error, which must not go unhandled.
    (socket ?? request).on("error", () => undefined).destroy();
    throw new Unsent(cause, { isPermanent });
  }
}

function startTls(socket: Socket, server: URL, certificates: Certificates): TLSSocket {
  const options = { socket, ...tlsNames(server), ...certificates };
  return process.getBuiltinModule("node:tls").connect(options);
}

/** Whom TLS should expect at `url`. Node would take the `Host` header, which may name another. */
export function tlsNames(url: URL): { host: string; servername: string } {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  // TLS does not allow an address as the server's name.
  return { host, servername: process.getBuiltinModule("node:net").isIP(host) ? "" : host };
}
