"""What is known of genes from sources other than GWAS."""
