"""Files that fuzzycore reads and writes."""
