"""What a user asks for: keywords in, a frozen `Spec` out.

Start with `settings`. `parts` declares each option once; `keywords` converts them.
"""
