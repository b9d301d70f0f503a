"""The parts of running a query: its text, its parameters, the connection, the transaction and the values."""
