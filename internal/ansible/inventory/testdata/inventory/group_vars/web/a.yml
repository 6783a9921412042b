f: a
