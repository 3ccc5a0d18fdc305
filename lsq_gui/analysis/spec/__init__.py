"""What a user asks for: keywords in, a frozen `Spec` out.

Start with `settings`, which declares each option once. `keywords` converts and checks them.
"""
