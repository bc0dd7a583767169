"""How well raters agree, which of them to doubt, and their consensus."""
