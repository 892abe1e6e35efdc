"""The `bench` command. Commands parse, call the library and print."""
