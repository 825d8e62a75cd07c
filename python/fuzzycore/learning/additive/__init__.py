"""Rules that add up: one that always holds, and corrections to it. They can be read one by one."""
