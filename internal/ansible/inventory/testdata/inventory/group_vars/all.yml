all: file
