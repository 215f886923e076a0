/* Every .Call routine. The includer defines PG_DECLARE. */
PG_DECLARE(export_genotypes)
PG_DECLARE(machine)
PG_DECLARE(pack_matrix)
PG_DECLARE(read_flare)
PG_DECLARE(read_vcf)
PG_DECLARE(unpack_matrix)
PG_DECLARE(vcf_header)
