"""`fuzzycore serve`: sensors on OPC UA and HTTP. It needs the extra `serve`."""
