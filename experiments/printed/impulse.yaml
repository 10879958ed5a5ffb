# The tables of "Impulsive Noise Suppression Methods Based on Time Adaptive Self-Organizing Map",
# Energies 16(4), 2034, 2023, doi:10.3390/en16042034. Its "MAE" columns hold MSE, and are named
# so here. docs/fidelity.md lists the misprints.
table3:
  - {features: hist_mean+hist_std, psnr: 26.59, mse: 142}
  - {features: hist_mean+hist_std, psnr: 27.32, mse: 120}
  - {features: hist_energy+hist_entropy, psnr: 27.45, mse: 117}
  - {features: hist_energy+hist_entropy, psnr: 27.62, mse: 112}
  - {features: hist_energy+hist_mean, psnr: 27.43, mse: 118}
  - {features: hist_energy+hist_mean, psnr: 27.33, mse: 120}
  - {features: hist_entropy+hist_mean, psnr: 27.33, mse: 120}
  - {features: hist_entropy+hist_mean, psnr: 27.39, mse: 118}
  - {features: hist_energy+hist_std, psnr: 27.03, mse: 128}
  - {features: hist_energy+hist_std, psnr: 26.24, mse: 154}
  - {features: hist_entropy+hist_std, psnr: 27.01, mse: 129}
  - {features: hist_entropy+hist_std, psnr: 27.13, mse: 125}

table4:
  - {noise.density: 0.1, psnr: 31.04, mse: 51, total_s: 192}
  - {noise.density: 0.2, psnr: 27.38, mse: 118, total_s: 193}
  - {noise.density: 0.3, psnr: 23.09, mse: 319, total_s: 192}
  - {noise.density: 0.4, psnr: 18.67, mse: 882, total_s: 200}
  - {noise.density: 0.5, psnr: 15.09, mse: 2013, total_s: 203}
  - {noise.density: 0.6, psnr: 12.00, mse: 4100, total_s: 210}

table5:
  - {noise.density: 0.1, order: [rbf, mlp, svm, knn, chsom, tasom, pnn, nsom, fcm]}
  - {noise.density: 0.2, order: [rbf, pnn, nsom, tasom, mlp, chsom, knn, svm, fcm]}
  - {noise.density: 0.3, order: [rbf, pnn, tasom, nsom, chsom, svm, mlp, knn, fcm]}
  - {noise.density: 0.4, order: [rbf, pnn, tasom, nsom, chsom, mlp, svm, knn, fcm]}
  # Ch-SOM is printed as "SOM" in this row.
  - {noise.density: 0.5, order: [rbf, pnn, mlp, tasom, nsom, chsom, svm, knn, fcm]}
  - {noise.density: 0.6, order: [rbf, pnn, nsom, mlp, svm, tasom, chsom, knn, fcm]}

table6:
  - {classifier: rbf, points: 54, total_s: 158, fit_s: 68.24, detect_s: 43.28}
  - {classifier: pnn, points: 43, total_s: 123, fit_s: 53.34, detect_s: 28.23}
  - {classifier: tasom, points: 34, total_s: 198, fit_s: 112.60, detect_s: 63.23}
  - {classifier: mlp, points: 33, total_s: 242, fit_s: 132.10, detect_s: 72.56}
  - {classifier: nsom, points: 33, total_s: 107, fit_s: 48.26, detect_s: 28.46}
  - {classifier: chsom, points: 26, total_s: 300, fit_s: 151.24, detect_s: 110.56}
  - {classifier: svm, points: 24, total_s: 69, fit_s: 28.22, detect_s: 22.34}
  - {classifier: knn, points: 17, total_s: 316, fit_s: 141.50, detect_s: 119.34}
  - {classifier: fcm, points: 6, total_s: 104, fit_s: 41.34, detect_s: 31.71}

table7:
  # The geometric mean is printed as a second "Gau" in this row.
  - noise.density: 0.1
    order: [median, alpha_trimmed, pseudo_median, mean, gaussian, midpoint, geometric,
            contraharmonic_neg, contraharmonic_pos, harmonic, max, min]
  - noise.density: 0.2
    order: [alpha_trimmed, median, mean, pseudo_median, contraharmonic_neg, midpoint, gaussian,
            harmonic, contraharmonic_pos, geometric, min, max]
  - noise.density: 0.3
    order: [median, alpha_trimmed, mean, pseudo_median, contraharmonic_neg, midpoint, gaussian,
            contraharmonic_pos, harmonic, geometric, max, min]
  - noise.density: 0.4
    order: [alpha_trimmed, median, mean, contraharmonic_neg, pseudo_median, gaussian, midpoint,
            contraharmonic_pos, geometric, harmonic, min, max]
  - noise.density: 0.5
    order: [alpha_trimmed, mean, median, contraharmonic_neg, pseudo_median, gaussian, midpoint,
            contraharmonic_pos, geometric, harmonic, min, max]
  - noise.density: 0.6
    order: [alpha_trimmed, gaussian, midpoint, median, pseudo_median, mean, contraharmonic_neg,
            min, contraharmonic_pos, harmonic, geometric, max]

table8:
  - {filter: median, points: 65}
  - {filter: alpha_trimmed, points: 70}
  - {filter: pseudo_median, points: 52}
  - {filter: mean, points: 57}
  - {filter: gaussian, points: 45}
  - {filter: midpoint, points: 43}
  - {filter: geometric, points: 22}
  - {filter: contraharmonic_neg, points: 45}
  - {filter: contraharmonic_pos, points: 27}
  - {filter: harmonic, points: 21}
  - {filter: max, points: 8}
  - {filter: min, points: 12}  # Table 7 adds up to 13

table9:
  - {features: hist_energy+hist_entropy+median+std, psnr: 27.33, mse: 120, total_s: 379}
  - {features: hist_energy+hist_entropy+median+std, psnr: 27.54, mse: 114, total_s: 427}
