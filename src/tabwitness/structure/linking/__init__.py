"""How two columns move together, alone and given others."""
