"""Plain data and rules. Nothing here touches the network, the clock or storage."""
