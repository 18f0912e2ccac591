"""What people touch: the command line, REST, the dashboard and the server that hosts them."""
