use tightwire::DEFAULT_MAX_OUTPUT;
use tightwire::mysql::{self, Flavour, GtidSet, ShardPosition};

const UUID: &str = "0b6f1c52-9d3e-11f0-8a47-42010a800007";

#[test]
fn gtid_sets_and_vgtids() -> tightwire::Result<()> {
    let flavour: Option<Flavour> = Some("MySQL56".parse()?);
    let position = mysql::parse_position_as(&format!("{UUID}:1-60"), flavour)?;
    let stream = GtidSet::try_from(&position)?;
    let source: GtidSet = format!("{UUID}:1-100").parse()?;
    assert!(source.contains(&stream)? && !source.has_tags() && GtidSet::default().is_empty());
    assert_eq!(source.difference(&stream)?.count()?, 40u128);
    assert_eq!((&source.union(&stream)?, &source.intersection(&stream)?), (&source, &stream));
    assert_eq!(GtidSet::parse(&source.to_string(), source.flavour())?, source);
    assert_eq!(Flavour::of_bare_set(source.to_string().as_bytes()), flavour);

    let bytes: Vec<u8> = stream.to_bytes()?;
    assert_eq!(GtidSet::from_bytes(&bytes)?, GtidSet::read(&bytes, None, DEFAULT_MAX_OUTPUT)?);
    assert_eq!(mysql::read_position(&bytes, None, DEFAULT_MAX_OUTPUT)?, position);

    let vgtid =
        format!(r#"shard_gtids:{{keyspace:"a" shard:"0" gtid:"{}"}}"#, stream.position_text());
    assert!(mysql::is_vgtid(&vgtid));
    let ShardPosition { keyspace, shard, position: found, .. } =
        mysql::parse_vgtid(&vgtid)?.remove(0);
    assert_eq!((&*keyspace, &*shard, found), ("a", "0", Some(position)));
    Ok(())
}

#[test]
fn a_value_into_the_callers_buffer() -> tightwire::Result<()> {
    let (blob, mut out) = (mysql::compress(b"rows", mysql::DEFAULT_LEVEL)?, [0; 8]);
    let len: usize = mysql::decompress_into(&blob, &mut out, &Default::default())?;
    assert_eq!(&out[..len], b"rows");
    Ok(())
}
