//! Kafka records and their headers.

/// The name of the header that holds the schema.
pub const HEADER_NAME: &str = "vtp";

/// A Kafka record with its position in a topic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    /// The topic's name. It may be empty if all records are of one topic.
    pub topic: &'a str,
    /// The partition's number, 0 or more.
    pub partition: i32,
    /// The Kafka offset: 0 or more, and rising within a partition.
    pub offset: i64,
    /// `None` for null.
    pub key: Option<&'a [u8]>,
    /// `None` for null.
    pub value: Option<&'a [u8]>,
    /// The headers, in their order in the record.
    pub headers: &'a [Header<'a>],
}

impl Record<'_> {
    /// The size of the key, the value and the headers.
    pub(super) fn content_len(&self) -> u64 {
        let len = |bytes: Option<&[u8]>| bytes.unwrap_or_default().len() as u64;
        len(self.key) + len(self.value) + self.headers.iter().map(Header::wire_len).sum::<u64>()
    }
}

/// One header of a Kafka record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header<'a> {
    /// The name, which may occur several times in one record.
    pub name: &'a [u8],
    /// The value, which Kafka allows to be null.
    pub value: Option<&'a [u8]>,
}

impl<'a> Header<'a> {
    /// A `vtp` header.
    pub fn vtp(value: Option<&'a [u8]>) -> Self {
        Self { name: HEADER_NAME.as_bytes(), value }
    }

    /// Whether this is a `vtp` header.
    pub fn is_vtp(&self) -> bool {
        self.name == HEADER_NAME.as_bytes()
    }

    /// The bytes that it takes in a record batch, before the batch is compressed.
    pub fn wire_len(&self) -> u64 {
        // Null is the length -1, which takes one byte as 0 does.
        prefixed_len(self.name) + prefixed_len(self.value.unwrap_or_default())
    }
}

/// The `vtp` header that a reader uses. If there are several, it uses the last.
pub(super) fn find_vtp<'a>(headers: &[Header<'a>]) -> Option<Header<'a>> {
    headers.iter().copied().rfind(Header::is_vtp)
}

/// The size of `bytes` plus that of their length prefix, which is a zigzag varint.
fn prefixed_len(bytes: &[u8]) -> u64 {
    let len = bytes.len() as u64;
    u64::from((len << 1 | 1).ilog2() / 7 + 1) + len
}
