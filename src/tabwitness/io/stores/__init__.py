"""Tables in S3, Google Cloud Storage and Azure."""
