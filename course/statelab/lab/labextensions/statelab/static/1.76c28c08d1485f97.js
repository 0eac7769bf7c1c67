"use strict";(self.rspackChunkstatelab=self.rspackChunkstatelab||[]).push([[1],{24(t,a,e){var o=e(25),r=e.n(o),n=e(26),s=(e.n(n))()(r());s.push([t.id,`/* Only JupyterLab's own colours, so that every theme works. */
#statelab-panel { display: flex; flex-direction: column; min-width: 250px; background: var(--jp-layout-color1); color: var(--jp-ui-font-color1); font-size: var(--jp-ui-font-size1); line-height: 1.35; word-break: keep-all; overflow-wrap: anywhere; }
#statelab-panel header { padding: 10px 12px; border-bottom: 1px solid var(--jp-border-color2); }
#statelab-panel h2 { margin: 0; font-size: var(--jp-ui-font-size2); }
#statelab-panel p { margin: 6px 0; }
#statelab-panel [role="status"] { margin-bottom: 0; font-size: 12px; }
#statelab-panel ol { margin: 0; padding: 0; list-style: none; }
#statelab-panel code { font-family: var(--jp-code-font-family); font-size: 0.92em; }
#statelab-panel button { border: 0; font: inherit; text-align: left; cursor: pointer; }
/* Not \`disabled\`, which would take the focus from the button that was just pressed. */
#statelab-panel button[aria-disabled="true"] { opacity: 0.6; cursor: progress; }
#statelab-panel :is(button, summary):focus-visible { outline: 2px solid var(--jp-brand-color1); outline-offset: -2px; }
#statelab-panel [data-state] { --statelab-tone: var(--jp-ui-font-color2); }
#statelab-panel [data-state="right"] { --statelab-tone: var(--jp-success-color1); }
#statelab-panel [data-state="wrong"] { --statelab-tone: var(--jp-error-color1); }
#statelab-panel :is([data-state="changed"], [data-state="unchecked"], [data-state="guessed"]) { --statelab-tone: var(--jp-warn-color1); }

#statelab-panel .statelab-continue { display: grid; width: 100%; padding: 7px 10px; border-radius: 4px; background: var(--md-blue-800, #1565c0); color: #fff; }
#statelab-panel .statelab-continue:focus-visible { outline-offset: 2px; }
.statelab-continue > span { font-size: 12px; }
.statelab-practice { font-size: 12px; }
.statelab-practice details { margin-top: 4px; }
.statelab-update { margin-top: 8px; padding: 1px 8px 8px; border-left: 3px solid var(--jp-warn-color1); background: var(--jp-layout-color2); }

.statelab-lessons { flex: 1; overflow-y: auto; }
.statelab-row { display: grid; width: 100%; background: none; color: inherit; }
.statelab-row:hover { background: var(--jp-layout-color2); }
.statelab-lesson { border-bottom: 1px solid var(--jp-border-color3); border-left: 3px solid transparent; }
.statelab-lesson[aria-current="true"] { border-left-color: var(--jp-brand-color1); }
.statelab-lesson > .statelab-row { grid-template-columns: 14px 1fr auto; gap: 4px; padding: 7px 12px 7px 6px; }
.statelab-lesson > .statelab-row::before { content: "▸" / ""; }
.statelab-lesson > [aria-expanded="true"]::before { content: "▾" / ""; }
#statelab-panel .statelab-lesson > :is(ol, p) { padding: 0 0 6px 6px; }
.statelab-count, .statelab-row small { color: var(--jp-ui-font-color2); font-size: 12px; }
.statelab-marks { display: flex; grid-column: 2 / -1; gap: 2px; }
.statelab-marks i { flex: 1; height: 4px; border-radius: 2px; background: var(--statelab-tone); }
.statelab-marks [data-state="untried"] { opacity: 0.25; }
[data-exercise] > .statelab-row { grid-template-columns: 18px 1fr; padding: 3px 12px 3px 14px; }
.statelab-row small { grid-column: 2; }
.statelab-mark { color: var(--statelab-tone); font-weight: 700; }
#statelab-panel .statelab-link { margin-left: 32px; padding: 0 0 3px; background: none; color: var(--jp-content-link-color); font-size: 12px; text-decoration: underline; }

/* In cards and hints, a button takes the place of the words that say how to do without it. */
.statelab-has-panel .statelab-without-panel { display: none; }
.statelab-has-panel :is(.statelab-model-answer, .statelab-catch-up) { display: block !important; }
.statelab-model-answer, .statelab-catch-up, #statelab-panel .statelab-update button { margin-top: 6px; padding: 3px 10px; border: 1px solid var(--jp-border-color1); border-radius: 4px; background: var(--jp-layout-color1); color: var(--jp-ui-font-color1); font: inherit; cursor: pointer; }
[data-statelab-state]:not([data-statelab-state="right"]) .statelab-check.statelab-right::before,
[data-statelab-state]:not([data-statelab-state="wrong"]) .statelab-check.statelab-wrong::before { content: "✎ " var(--statelab-outdated); display: block; margin-bottom: 4px; border-bottom: 2px solid var(--jp-warn-color1); font-weight: 700; }

.statelab-answer { padding: 12px 20px; overflow-y: auto; background: var(--jp-layout-color0); }
.statelab-told { max-height: 60vh; overflow-y: auto; white-space: pre-wrap; }
.statelab-told, .statelab-warnings { max-width: 36em; }
.statelab-warnings { overflow-y: auto; }
.statelab-warnings p { margin: 0 0 8px; }
.statelab-fields label { display: grid; gap: 2px; margin-bottom: 8px; }

/* In a classroom. */
.statelab-total { margin: 6px 0; }
.statelab-assignment { padding: 0 12px 8px 24px; font-size: 12px; }
#statelab-panel .statelab-assignment p { margin: 3px 0; }
#statelab-panel :is(.statelab-assignment, .statelab-practice, footer) button { margin: 5px 6px 0 0; padding: 2px 10px; border: 1px solid var(--jp-border-color1); border-radius: 4px; background: var(--jp-layout-color1); color: var(--jp-ui-font-color1); }
#statelab-panel summary { cursor: pointer; }
#statelab-panel footer { max-height: 45%; padding: 6px 12px 10px; overflow-y: auto; border-top: 1px solid var(--jp-border-color2); font-size: 12px; }
#statelab-panel .statelab-alert { padding-left: 6px; border-left: 3px solid var(--jp-warn-color1); }
.statelab-quiet { color: var(--jp-ui-font-color2); font-size: 12px; }

/* nbgrader's Validate heads every miss "The following cell failed", and never wraps a line. */
#validation-message:has(.statelab-miss) > div:has(> p) { display: none; }
#validation-message:has(.statelab-miss) pre { max-width: 60em; white-space: pre-wrap; overflow-wrap: anywhere; word-break: keep-all; }
#validation-message:has(.statelab-miss) pre:not(:has(.statelab-miss)) { margin-top: 12px; font: 600 var(--jp-ui-font-size2) var(--jp-ui-font-family); }
`,""]),e.d(a,{},{A:s})},26(t){t.exports=function(t){var a=[];return a.toString=function(){return this.map(function(a){var e="",o=void 0!==a[5];return a[4]&&(e+="@supports (".concat(a[4],") {")),a[2]&&(e+="@media ".concat(a[2]," {")),o&&(e+="@layer".concat(a[5].length>0?" ".concat(a[5]):""," {")),e+=t(a),o&&(e+="}"),a[2]&&(e+="}"),a[4]&&(e+="}"),e}).join("")},a.i=function(t,e,o,r,n){"string"==typeof t&&(t=[[null,t,void 0]]);var s={};if(o)for(var l=0;l<this.length;l++){var i=this[l][0];null!=i&&(s[i]=!0)}for(var p=0;p<t.length;p++){var d=[].concat(t[p]);o&&s[d[0]]||(void 0!==n&&(void 0===d[5]||(d[1]="@layer".concat(d[5].length>0?" ".concat(d[5]):""," {").concat(d[1],"}")),d[5]=n),e&&(d[2]&&(d[1]="@media ".concat(d[2]," {").concat(d[1],"}")),d[2]=e),r&&(d[4]?(d[1]="@supports (".concat(d[4],") {").concat(d[1],"}"),d[4]=r):d[4]="".concat(r)),a.push(d))}},a}},25(t){t.exports=function(t){return t[1]}},17(t,a,e){e.r(a);var o=e(18),r=e.n(o),n=e(19),s=e.n(n),l=e(20),i=e.n(l),p=e(21),d=e.n(p),c=e(22),u=e.n(c),b=e(23),f=e.n(b),m=e(24),x={};x.styleTagTransform=f(),x.setAttributes=d(),x.insert=i().bind(null,"head"),x.domAPI=s(),x.insertStyleElement=u(),r()(m.A,x);let v=m.A&&m.A.locals?m.A.locals:void 0;e.d(a,{},{default:v})},18(t){var a=[];function e(t){for(var e=-1,o=0;o<a.length;o++)if(a[o].identifier===t){e=o;break}return e}function o(t,o){for(var r={},n=[],s=0;s<t.length;s++){var l=t[s],i=o.base?l[0]+o.base:l[0],p=r[i]||0,d="".concat(i," ").concat(p);r[i]=p+1;var c=e(d),u={css:l[1],media:l[2],sourceMap:l[3],supports:l[4],layer:l[5]};if(-1!==c)a[c].references++,a[c].updater(u);else{var b=function(t,a){var e=a.domAPI(a);return e.update(t),function(a){a?(a.css!==t.css||a.media!==t.media||a.sourceMap!==t.sourceMap||a.supports!==t.supports||a.layer!==t.layer)&&e.update(t=a):e.remove()}}(u,o);o.byIndex=s,a.splice(s,0,{identifier:d,updater:b,references:1})}n.push(d)}return n}t.exports=function(t,r){var n=o(t=t||[],r=r||{});return function(t){t=t||[];for(var s=0;s<n.length;s++){var l=e(n[s]);a[l].references--}for(var i=o(t,r),p=0;p<n.length;p++){var d=e(n[p]);0===a[d].references&&(a[d].updater(),a.splice(d,1))}n=i}}},20(t){var a={};t.exports=function(t,e){var o=function(t){if(void 0===a[t]){var e=document.querySelector(t);if(window.HTMLIFrameElement&&e instanceof window.HTMLIFrameElement)try{e=e.contentDocument.head}catch(t){e=null}a[t]=e}return a[t]}(t);if(!o)throw Error("Couldn't find a style target. This probably means that the value for the 'insert' parameter is invalid.");o.appendChild(e)}},22(t){t.exports=function(t){var a=document.createElement("style");return t.setAttributes(a,t.attributes),t.insert(a,t.options),a}},21(t,a,e){t.exports=function(t){var a=e.nc;a&&t.setAttribute("nonce",a)}},19(t){t.exports=function(t){if("u"<typeof document)return{update:function(){},remove:function(){}};var a=t.insertStyleElement(t);return{update:function(e){var o,r,n;o="",e.supports&&(o+="@supports (".concat(e.supports,") {")),e.media&&(o+="@media ".concat(e.media," {")),(r=void 0!==e.layer)&&(o+="@layer".concat(e.layer.length>0?" ".concat(e.layer):""," {")),o+=e.css,r&&(o+="}"),e.media&&(o+="}"),e.supports&&(o+="}"),(n=e.sourceMap)&&"u">typeof btoa&&(o+="\n/*# sourceMappingURL=data:application/json;base64,".concat(btoa(unescape(encodeURIComponent(JSON.stringify(n))))," */")),t.styleTagTransform(o,a,t.options)},remove:function(){var t;null===(t=a).parentNode||t.parentNode.removeChild(t)}}}},23(t){t.exports=function(t,a){if(a.styleSheet)a.styleSheet.cssText=t;else{for(;a.firstChild;)a.removeChild(a.firstChild);a.appendChild(document.createTextNode(t))}}}}]);