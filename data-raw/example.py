"""Simulates the example data in inst/extdata; ?popgeom_example describes them.

Needs msprime (the files in the package are from 1.4.2). From the package's root:

    micromamba create -p build/msprime -c conda-forge msprime
    build/msprime/bin/python data-raw/example.py
"""

import gzip
from pathlib import Path

import msprime
import numpy as np

OUT = Path("inst/extdata")
CHROMOSOMES = range(1, 11)
LENGTH = 100_000_000
MORGANS_PER_BASE = 1e-8
SNPS = 1200  # per chromosome
WINDOW = 20  # SNPs per local-ancestry window
GENERATIONS = 8  # since admixture
SIZE = 1000  # of every population: small, so that SNPs this far apart are still linked

CLINE = ["Alder", "Birch", "Cedar", "Elm", "Fir"]
# Each region's populations, and the individuals sampled from each of them.
REGIONS = {
    "Forest": (CLINE + ["Willow"], 12),
    "Stone": (["Flint", "Granite", "Marble"], 10),
    "Sky": (["Heron", "Plover", "Wren"], 8),
    "Outgroup": (["Comet"], 8),
}
# Each admixed group's sources, in the order of their regions.
ADMIXED = {
    "Harbor": ["Alder", "Granite"],
    "Market": ["Fir", "Granite"],
    "Bridge": ["Willow", "Flint", "Heron"],
}
ADMIXED_SIZE = 20

REFERENCES = [(pop, region, n) for region, (pops, n) in REGIONS.items() for pop in pops]
GROUPS = REFERENCES + [(pop, "Admixed", ADMIXED_SIZE) for pop in ADMIXED]
SAMPLES = [(f"{pop}{i + 1:02}", pop, region) for pop, region, n in GROUPS for i in range(n)]


def demography():
    model = msprime.Demography()
    for pop, _, _ in REFERENCES:
        model.add_population(name=pop, initial_size=SIZE, initially_active=True)
    for neighbours in zip(CLINE, CLINE[1:]):
        model.set_symmetric_migration_rate(neighbours, 0.005)
    for generations_ago, derived, ancestral in [
        (40, ["Marble"], "Granite"),
        (50, ["Wren"], "Plover"),
        (80, ["Willow"], "Cedar"),
        (100, ["Granite"], "Flint"),
        (110, ["Plover"], "Heron"),
        (200, ["Alder", "Birch", "Elm", "Fir"], "Cedar"),
        (380, ["Heron"], "Cedar"),
        (500, ["Cedar"], "Flint"),
        (650, ["Flint"], "Comet"),
    ]:
        model.add_population_split(generations_ago, derived=derived, ancestral=ancestral)
    return model


def simulate(rng):
    """Positions, alleles and a SNPs-by-haplotypes matrix: the references, then the donors.

    Every admixed haplotype has a donor of its own in each source, so nobody is related."""
    donors = [(pop, ADMIXED_SIZE) for sources in ADMIXED.values() for pop in sources]
    ts = msprime.sim_ancestry(
        [msprime.SampleSet(n, pop) for pop, n in [(pop, n) for pop, _, n in REFERENCES] + donors],
        demography=demography(),
        sequence_length=LENGTH,
        recombination_rate=MORGANS_PER_BASE,
        random_seed=rng.integers(1, 2**31),
    )
    ts = msprime.sim_mutations(ts, 5e-9, model=msprime.HKY(4), random_seed=rng.integers(1, 2**31))
    matrix = ts.genotype_matrix()
    common = (matrix.max(axis=1) == 1) & (abs(matrix.mean(axis=1) - 0.5) < 0.45)
    kept = np.sort(rng.choice(np.flatnonzero(common), SNPS, replace=False))
    alleles = [variant.alleles for variant in ts.variants()]
    return ts.sites_position[kept].astype(int) + 1, [alleles[i] for i in kept], matrix[kept]


def tracts(rng, starts, shares):
    """One haplotype's ancestry in each window: a Markov chain along the genetic map."""
    morgans = MORGANS_PER_BASE * np.diff(starts)
    recombined = rng.random(len(morgans)) > np.exp(-GENERATIONS * morgans)
    return rng.choice(len(shares), len(starts), p=shares)[np.cumsum(np.r_[0, recombined])]


def admix(rng, positions, matrix, shares):
    """The samples' haplotypes, with mosaics in place of the donors, and the mosaics' tracts."""
    n_references = 2 * sum(n for _, _, n in REFERENCES)
    haplotypes, donors = [matrix[:, :n_references]], matrix[:, n_references:]
    calls = []
    for pop, sources in ADMIXED.items():
        own, donors = np.hsplit(donors, [2 * ADMIXED_SIZE * len(sources)])
        called = np.column_stack([tracts(rng, positions[::WINDOW], s) for s in shares[pop]])
        chosen = called.repeat(WINDOW, axis=0) * 2 * ADMIXED_SIZE + np.arange(2 * ADMIXED_SIZE)
        haplotypes.append(np.take_along_axis(own, chosen, axis=1))
        calls.append(called)
    return np.hstack(haplotypes), np.hstack(calls)


def bed_records(haplotypes):
    codes = np.array([3, 2, 0], np.uint8)[haplotypes[:, ::2] + haplotypes[:, 1::2]]
    codes = np.pad(codes, ((0, 0), (0, -codes.shape[1] % 4)))
    return (codes.reshape(SNPS, -1, 4) @ np.array([1, 4, 16, 64], np.uint8)).tobytes()


def table(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def main():
    rng = np.random.default_rng(2013)
    shares = {
        pop: rng.dirichlet(np.full(len(sources), 1.2), ADMIXED_SIZE).repeat(2, axis=0)
        for pop, sources in ADMIXED.items()
    }
    msp = [
        ["#Subpopulation order/codes: Forest=0", "Stone=1", "Sky=2"],
        ["#chm", "spos", "epos", "sgpos", "egpos", "n snps"]
        + [f"{id}.{copy}" for id, pop, _ in SAMPLES if pop in ADMIXED for copy in (0, 1)],
    ]
    bim, phase, bed = [], [], bytes([0x6C, 0x1B, 1])
    for chrom in CHROMOSOMES:
        positions, alleles, matrix = simulate(rng)
        haplotypes, calls = admix(rng, positions, matrix, shares)
        bed += bed_records(haplotypes)
        for pos, (ref, alt, *_), row in zip(positions, alleles, haplotypes):
            snp = f"s{len(bim) + 1}"
            bim.append([chrom, snp, f"{pos * MORGANS_PER_BASE:.6f}", pos, alt, ref])
            phase += [first for first, second in row.reshape(-1, 2) if first != second]
        # As in RFMix, a window ends where the next starts, and the last one on its last SNP.
        edges = np.r_[positions[::WINDOW], positions[-1]]
        for start, end, row in zip(edges, edges[1:], calls):
            centimorgans = (f"{100 * MORGANS_PER_BASE * edge:.2f}" for edge in (start, end))
            msp.append([chrom, start, end, *centimorgans, WINDOW, *row])

    (OUT / "phase.bits").write_bytes(np.packbits(phase, bitorder="little").tobytes())
    (OUT / "ancestry.msp.tsv.gz").write_bytes(gzip.compress(table(msp).encode(), mtime=0))
    (OUT / "samples.tsv").write_text(table([("id", "pop", "region"), *SAMPLES]))
    (OUT / "plink.bed").write_bytes(bed)
    (OUT / "plink.bim").write_text(table(bim))
    (OUT / "plink.fam").write_text(table((pop, id, 0, 0, 0, -9) for id, pop, _ in SAMPLES))


if __name__ == "__main__":
    main()
