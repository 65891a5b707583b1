// Every operation of js/glue, with its arguments and its result. A test compares the two sides.

import type { ClickHouseOperations } from "./clickhouse.js";
import type { HttpOperations } from "./http.js";
import type { InspectOperations } from "./inspect.js";
import type { MySqlOperations } from "./mysql.js";
import type { Handle } from "./plain.js";
import type { RowsOperations } from "./rows.js";
import type { VtpOperations } from "./vtp.js";

export interface Operations
  extends
    ClickHouseOperations,
    HttpOperations,
    InspectOperations,
    MySqlOperations,
    RowsOperations,
    VtpOperations {
  "package.version"(): string;
  "package.operations"(): string[];
  "state.free"(args: { state: Handle }): null;
}
