// Venice's vtp header.

export {};
