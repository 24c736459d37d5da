"""Values: the one number, price or stock state that a page shows. Pure: no network, clock or storage."""
