# M2 and weighted M2 as docs/2-research/formulations/ defines them, with every sample weight 1.

param rows;
param columns;
set I := 1..rows;
set J := 1..columns;
param A{I, J};
param y{I} in {-1, 1};  # -1 for the positive class
param weighted binary;
param published binary;

param gap := if published then 0 else 1;
param l1 := if published then 0 else 0.1;
param class_size{k in {-1, 1}} := card({i in I: y[i] = k});
param w{i in I} := if weighted then max(class_size[-1], class_size[1]) / class_size[y[i]] else 1;
param total := sum{i in I} w[i];
param noise := sqrt(sum{i in I} w[i]^2);
param alpha_star := 0;
param beta_star := total;

# The class factors play no part in a column's spread.
set VALUES{j in J} := setof{i in I} A[i, j];
param mean{j in J} := (sum{i in I} A[i, j]) / rows;
param spread{j in J} :=
    if card(VALUES[j]) = 2 then ((max{v in VALUES[j]} v) - (min{v in VALUES[j]} v)) / 2
    else sqrt((sum{i in I} (A[i, j] - mean[j])^2) / rows);

var X{J};
var b;
var magnitude{J};
var alpha{I} >= 0;
var beta{I} >= 0;
var d_alpha_minus >= 0;
var d_alpha_plus >= 0;
var d_beta_minus >= 0;
var d_beta_plus >= 0;

minimize regret: d_alpha_minus + d_alpha_plus + d_beta_minus + d_beta_plus
    + l1 * noise * sum{j in J} spread[j] * magnitude[j];

s.t. sample{i in I}: y[i] * (sum{j in J} A[i, j] * X[j] - b) = gap - alpha[i] + beta[i];
s.t. overlap: alpha_star + sum{i in I} w[i] * alpha[i] = d_alpha_minus - d_alpha_plus;
s.t. distance: beta_star - sum{i in I} w[i] * beta[i] = d_beta_minus - d_beta_plus;
s.t. above{j in J}: magnitude[j] >= X[j];
s.t. below{j in J}: magnitude[j] >= -X[j];
s.t. fixed_boundary{1..published}: b = 1;

end;
