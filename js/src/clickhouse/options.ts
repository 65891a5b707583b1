/** How to write blocks. The bytes never depend on `threads`. */
export interface CompressOptions {
  /** The method of every block. The default is `"lz4"`. */
  method?: "lz4" | "zstd" | "none" | undefined;
  /** The ZSTD level, from 1 (the default) to 22. */
  level?: number | undefined;
  /** The raw size of every block but the last, up to 1 GiB. The default is 1 MiB. */
  blockSize?: number | undefined;
  /** The most threads for the addon to use. The default is one per core, up to 8. */
  threads?: number | undefined;
}

/** How to read blocks. */
export interface DecompressOptions {
  /** The most output to allow: in total for one call, for each block in a stream. 1 GiB if unset. */
  maxOutput?: number | undefined;
  /** The most threads for the addon to use. The default is one per core, up to 8. */
  threads?: number | undefined;
}

export const COMPRESS_OPTIONS = ["method", "level", "blockSize", "threads"] as const;
export const DECOMPRESS_OPTIONS = ["maxOutput", "threads"] as const;
export const DEFAULT_BLOCK_SIZE = 1 << 20;
