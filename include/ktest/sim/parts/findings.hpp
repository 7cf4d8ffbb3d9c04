// The part of the engine that collects, counts and words findings. It needs no optimisation.
#pragma once

#include <ktest/sim/execution/failures_impl.hpp>
#include <ktest/sim/instructions/memory/bad_access.hpp>
#include <ktest/sim/instructions/sync/tensor_findings.hpp>
#include <ktest/sim/model/findings_impl.hpp>
#include <ktest/sim/tools/races/findings.hpp>
#include <ktest/sim/tools/report/finding_counts_impl.hpp>
#include <ktest/sim/tools/report/wording_impl.hpp>
#include <ktest/sim/tools/sync/findings.hpp>
#include <ktest/sim/tools/uninit/findings.hpp>
#include <ktest/sim/tools/wgmma/findings.hpp>
