"""Object-centric logs (OCEL 1 and 2), with each object of one type as a case."""
