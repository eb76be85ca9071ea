"""The explorer: a JSON API over the library, and the page that uses it."""
