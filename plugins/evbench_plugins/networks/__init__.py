"""The torch modules behind the built-in plugins, imported only when one is built."""
