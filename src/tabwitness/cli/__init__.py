"""Options in, result out."""
