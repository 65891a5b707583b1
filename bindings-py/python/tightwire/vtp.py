"""Venice's vtp Kafka header."""
