"""The methods, a file each: which attributes are read and, for the network, its objective."""
