// The inspector.

export {};
