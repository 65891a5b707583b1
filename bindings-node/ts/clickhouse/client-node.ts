// The ClickHouse client as Node gets it.

export * from "./client.js";
