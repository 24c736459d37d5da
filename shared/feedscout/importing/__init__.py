"""Other tools' watch lists, and our own, as watch documents. Pure: no network, clock or storage."""
