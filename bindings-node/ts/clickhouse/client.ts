// The ClickHouse client.

export {};
