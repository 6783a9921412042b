all: second
