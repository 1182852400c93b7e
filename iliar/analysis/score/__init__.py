"""How well a network would drive where a recording was made."""
