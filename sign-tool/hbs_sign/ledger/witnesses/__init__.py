"""What notices that a ledger was restored or copied: a file of the user's, or a TPM."""
