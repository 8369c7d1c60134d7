"""The built-in bots. `names.BOTS` lists them."""
