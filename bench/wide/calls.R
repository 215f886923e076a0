# What the wide benchmark times. The inputs that a call names are made before its clock starts.

inputs <- alist(
  bed = path("x.bed"), vcf = path("x.vcf.gz"), bcf = path("x.bcf"), pgen = path("plink2.pgen"),
  eigenstrat = path("eigenstrat.geno"), packed = path("packed.geno"), tgeno = path("tgeno.geno"),
  msp = path("x.msp.tsv"), fb = path("alone.fb.tsv"), flare = path("x.anc.vcf"),
  viterbi = path("x.Viterbi.txt"), vit = path("x.vit"), lanc = path("x.lanc"), bp = path("x.bp"),
  ped = path("text.ped"), zipped = path("zipped.bed.gz"), cohort = path("cohort.tsv"),
  loter = path("loter.npy"),
  tract_beds = path("tract-beds"), markers = read.delim(path("markers.tsv")),
  labels = path("x.pops.tsv"), pops = unique(read.delim(labels)$pop),
  a = pops[1], b = pops[2], c = pops[3], d = pops[4], rest = pops[-(1:4)], few = head(pops, 12),
  right = pops[5:9],
  object = read_genotypes(bed), phased = read_genotypes(vcf, labels),
  masked = mask_ancestry(phased, calls, "EUR"), counts = as.matrix(object[1:100, ]),
  snps = with(read.table(path("x.bim")), data.frame(CHR = as.character(V1), cm = V3, POS = V4)),
  calls = read_ancestry(msp), tracts = as.data.frame(calls), admixed = unique(tracts$id),
  array = f2_from_geno(bed), loo = est_to_loo(array),
  part = as_genotypes(`rownames<-`(counts[1:8, ], letters[1:8]), rep("New", 8), snp_table(object)),
  merged = merge_genotypes(part[, seq(1, ncol(part), 2)], bed, all = TRUE),
  shared_drift = f3(array, a, pops[-1], pops[-1]),
  directory = {
    extract_f2(bed, file.path(tempdir(), "f2"))
    file.path(tempdir(), "f2")
  },
  pca = f2_pca(bed), rotated = rotate_pca(pca, a, b),
  fit = aspca(masked, k = k),
  leakage = check_leakage(phased, calls, "EUR", a), table = f4(array, few)
)

# Each of `calls` with each of the `inputs` in the place of its dot.
through <- function(inputs, ...) {
  fill <- \(call) lapply(inputs, \(input) do.call(substitute, list(call, list(. = as.name(input)))))
  unlist(lapply(eval(substitute(alist(...))), fill))
}

# Each call, and the drawing of its result.
and_plot <- function(...) {
  calls <- eval(substitute(alist(...)))
  c(calls, lapply(calls, \(call) bquote(print(autoplot(.(call))))))
}

labelled <- c("bed", "eigenstrat", "packed", "tgeno", "object", "phased", "masked")
unlabelled <- c("vcf", "bcf", "pgen")

groups <- list(
  statistics = alist(
    read_genotypes(bed), f2_from_geno(bed), f2_from_geno(bed, maxmiss = 1), fst(bed), f2(array),
    f3(bed, a, b, rest), f4(bed, a, b, c, rest), f2_pca(bed), predict(pca, bed), aspca(bed, k = 2),
    snp_loadings(pca, k = 2), plink_to_afs(bed, pops = few), write_genotypes(bed, tempfile()),
    print(object), label_samples(object, labels), subset(object, pop == a), relatives(bed),
    sample_ploidy(bed)
  ),
  masking = alist(
    read_genotypes(vcf), read_ancestry(msp), as_ancestry(tracts), as.data.frame(calls),
    mask_ancestry(phased, calls, "EUR"), mask_ancestry(phased, calls, "EUR", trim = "0.1 cM"),
    aspca(masked, k = k), predict(fit, masked), snp_loadings(fit),
    aspca(masked, k = 2, method = "pcamask"), f2_from_geno(masked),
    check_leakage(phased, calls, "EUR", a), print(calls), ancestry_table(calls, fit),
    aspca(masked, k = k, markers = "haplotypes"),
    ancestry_sources(phased, calls, "EUR", sources = c(a, b))
  ),
  geometry = c(
    and_plot(
      pc_error(pca), pc_f2(pca), pc_f3(pca, a, b, rest), pc_f4(pca, few), best_pcs(pca, a, b, c),
      pc_spectrum(pca, a, b, rest), pcs_needed(pca, a, rest), f3_circle(pca, a, b),
      f3_projection(pca, a, b), f4_angle(pca, a, b, c, rest), f4_ratio(pca, a, b, rest, c, d),
      rotate_pca(pca, a, b)
    ),
    through("pca", print(.), summary(.), as.data.frame(.), print(autoplot(.)))
  ),
  formats = c(
    through(
      c(labelled, unlabelled),
      aspca(., k = 2), predict(fit, .), write_genotypes(., tempfile()), merge_genotypes(., part)
    ),
    through(
      labelled,
      f2_from_geno(.), extract_f2(., tempfile()), f2(.), fst(.), f3(., a, b, rest), f2_pca(.),
      f4(., a, b, c, rest), qpf4ratio(., pops[1:5]), predict(pca, .)
    ),
    through(c(labelled[2:4], unlabelled), read_genotypes(.)),
    through(c("ped", "zipped"), read_genotypes(.)),
    through("merged", aspca(., k = 2), f4(., a, b, c, rest), relatives(.)),
    through("bed", merge_genotypes(part[, seq(1, ncol(part), 2)], ., all = TRUE)),
    through(unlabelled, mask_ancestry(., msp, "EUR"), aspca(., msp, "EUR", labels, k = 2)),
    through(
      c("array", "directory"),
      f2(.), f3(.), f4(., few), qp3pop(., few), qpdstat(., few), qpf4ratio(., pops[1:5]), f2_pca(.)
    ),
    through(c("fb", "flare", "bp", "tract_beds", "cohort"), read_ancestry(.)),
    through(c("viterbi", "lanc", "loter"), read_ancestry(., samples = admixed, snps = markers)),
    alist(
      read_ancestry(vit, snps = bed), fst(directory), f2_from_precomp(directory),
      read_f2(directory), eigenstrat_to_afs(eigenstrat), packedancestrymap_to_afs(packed),
      check_leakage(vcf, msp, "EUR", a, labels), mask_ancestry(phased, tracts, "EUR")
    )
  ),
  others = c(
    through(
      c("object", "masked"),
      sample_table(.), snp_table(.), exclusions(.), .[1:50, ], as.matrix(.[1:50, ]),
      write_genotypes(., tempfile(fileext = ".vcf.gz"))
    ),
    through(c("masked", "fit", "rotated", "leakage", "table"), print(.)),
    through(c("calls", "fit", "leakage", "table"), print(autoplot(.))),
    and_plot(fst(bed)),
    alist(
      `sample_ploidy<-`(object, 2),
      ancestry_sources(phased, calls, "EUR", sources = c(a, b), rows = "individual"),
      f2_pca(shared_drift), summary(calls, by = "chromosome"),
      print(autoplot(calls, type = "global")),
      qpadm(array, c(b, c), right, a), qpadm(bed, c(b, c), right, a), qpadm_p(array, b, right, a),
      qpwave(array, c(a, b), right), qpwave_pairs(array, c(a, b, c), right),
      qpadm_rotate(array, c(b, c, d), a, right),
      qpadm_multi(array, rotate_models(c(b, c), a, right)),
      f2_pca(object[1:100, ], individuals = TRUE),
      as_genotypes(counts), count_snps(array), est_to_loo(array), loo_to_est(loo),
      get_block_lengths(snps), popgeom_example(), summary(fit), predict(rotated, bed),
      snp_loadings(rotated), aspca(masked, k = 2, se = TRUE), aspca(masked, k = 2, max_r2 = 0.2),
      aspca(masked, k = 2, rows = "individual"), predict(fit, masked, se = TRUE)
    )
  )
)

calls_of <- function(shape, pattern) {
  calls <- unique(unlist(groups[shape$calls], use.names = FALSE))
  calls[grepl(pattern, vapply(calls, deparse1, ""))]
}
