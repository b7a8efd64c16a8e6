// The page is whole without scripts. They add tabs, sorting and filters.

import { enlivenHeatMap } from "./heat.js";
import { prepareKernels, showKernel } from "./kernels.js";
import { enliven } from "./tables.js";
import { showView } from "./tabs.js";

function follow() {
  const target = showView();
  if (target.closest("#kernels")) showKernel(target);
  if (target.matches(".view, .kernel")) scrollTo(0, 0);
  else if (target.closest(".heat-map")) target.scrollIntoView({ block: "center" });
  else (target.closest(".source") ?? target).scrollIntoView();
}

document.querySelectorAll(".content .table").forEach(enliven);
document.querySelectorAll(".heat-map").forEach(enlivenHeatMap);
prepareKernels();
addEventListener("hashchange", follow);
// The browser scrolls to the hash once more when it has read the whole page.
addEventListener("load", follow);
follow();
