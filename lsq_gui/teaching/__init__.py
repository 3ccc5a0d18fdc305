"""What the Learn tab explains: a document in; samples, simulations and geometry out.

Start with `sandbox`.
"""
