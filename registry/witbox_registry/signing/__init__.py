"""Who said what: keys, identities, Sigstore bundles, and the statements that they sign."""
