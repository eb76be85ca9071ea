"""The formats of label files. `io.labels` reads them and `io.exports` writes them."""
