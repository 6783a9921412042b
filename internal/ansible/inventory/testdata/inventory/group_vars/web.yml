f2: file
