// The addon itself, without the TypeScript layer that users see.

import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { LIB } from "../../../js/scripts/tools.mjs";

const file = readdirSync(LIB).find((name) => name.endsWith(".node"));

export const addon = createRequire(import.meta.url)(join(LIB, file));
