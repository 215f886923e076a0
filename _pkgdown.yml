template:
  bootstrap: 5

articles:
  - title: Guides
    navbar: ~
    contents: [popgeom, aspca, sources, geometry, ancient, qpadm, switching, large-data]
  - title: Reference
    navbar: Reference
    contents: [formats, methods, performance]

reference:
  - title: Genotypes
    contents:
      - read_genotypes
      - vcf_format
      - as_genotypes
      - sample_table
      - label_samples
      - sample_ploidy
      - relatives
      - merge_genotypes
      - write_genotypes
      - exclusions
      - popgeom_example
  - title: Local ancestry
    contents:
      - read_ancestry
      - as_ancestry
      - autoplot.popgeom_ancestry
      - mask_ancestry
      - ancestry_table
      - ancestry_sources
      - autoplot.popgeom_sources
      - check_leakage
  - title: PCA
    contents:
      - aspca
      - predict.popgeom_aspca
      - autoplot.popgeom_aspca
      - f2_pca
      - predict.popgeom_f2_pca
      - autoplot.popgeom_f2_pca
      - popgeom_pca
      - autoplot
      - snp_loadings
  - title: F-statistics
    contents:
      - f2_from_geno
      - extract_f2
      - f2_from_precomp
      - f2
      - f3
      - f4
      - qpf4ratio
      - autoplot.popgeom_fstats
      - qpadm
      - qpadm_rotate
      - autoplot.popgeom_qpadm
      - count_snps
      - est_to_loo
      - get_block_lengths
      - plink_to_afs
      - admixtools-differences
  - title: Geometry
    contents:
      - pc_f2
      - pc_error
      - pc_spectrum
      - autoplot.popgeom_pc_spectrum
      - f3_circle
      - f3_projection
      - f4_angle
      - f4_ratio
      - rotate_pca
