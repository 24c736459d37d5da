"""Finding a file whose address keeps moving. Pure: no network, clock or storage."""
