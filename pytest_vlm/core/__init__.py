"""The product's nouns, errors, settings and hook specs.

This file imports nothing, so that the plugin can load the hook specs for free.
"""
