"""How a server's operating system must set up its NICs, in the formats that it reads. All pure."""
